"""The page on a small phone's screen, worked as a person would."""

from pathlib import Path

WIDTH, HEIGHT = 320, 568
PATIENCE_MS = 60_000
# Keeps each stream that the page opens, so that a test can look at it.
WATCH_STREAMS = """
    window.tracks = [];
    const open = navigator.mediaDevices?.getUserMedia.bind(navigator.mediaDevices);
    if (open) navigator.mediaDevices.getUserMedia = async (wanted) => {
        const stream = await open(wanted);
        tracks.push(...stream.getTracks());
        return stream;
    };
"""


class Phone:
    def __init__(self, browser, **options):
        screen = {"viewport": {"width": WIDTH, "height": HEIGHT}, "is_mobile": True, "has_touch": True}
        self.page = browser.new_context(**screen, **options).new_page()
        self.page.set_default_timeout(PATIENCE_MS)
        self.page.add_init_script(WATCH_STREAMS)
        self.errors = []
        self.requests = []
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.on("request", lambda request: self.requests.append(request.url))

    def visit(self, url):
        self.page.goto(url)
        self.sees("#headline", "Microphone off")
        return self

    def sees(self, selector, text):
        self.page.locator(selector).filter(has_text=text).first.wait_for()

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def tap(self, label):
        self.page.get_by_role("button", name=label, exact=True).tap()

    def enrol(self, name):
        self.page.get_by_label("Name", exact=True).fill(name)
        self.tap("Enrol")

    def load(self, files):
        """`files` maps file names to bytes."""
        with self.page.expect_file_chooser() as chooser:
            self.tap("Load .spk files")
        chooser.value.set_files(
            [{"name": name, "mimeType": "", "buffer": data} for name, data in files.items()]
        )

    def save(self, name, folder):
        with self.page.expect_download() as download:
            self.tap(f"Save {name}")
        path = Path(folder, download.value.suggested_filename)
        download.value.save_as(path)
        return path

    def microphone_is_on(self):
        return self.page.evaluate("tracks.some((track) => track.readyState === 'live')")

    def fits(self):
        return self.page.evaluate("document.documentElement.scrollWidth") == WIDTH

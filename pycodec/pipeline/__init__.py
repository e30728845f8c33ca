"""From a recording to a speaker file or a decision."""

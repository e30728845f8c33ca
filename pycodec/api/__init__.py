"""The documented names that draw on several layers. `pycodec` exports them."""

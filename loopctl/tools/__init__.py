"""One file or folder for each tool that loopctl knows. `index.py` lists them."""

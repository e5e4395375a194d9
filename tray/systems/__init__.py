"""One folder for each package manager and each publisher. `detection.py` lists them."""

"""``python -m spikevsa``."""

from spikevsa.cli import main

if __name__ == "__main__":
    main()

#!/usr/bin/env python
from ordersite.cli import main

if __name__ == "__main__":
    main()

"""What `assay` runs, in the user's interpreter, for a backend that is a Python file."""

import os
import sys

if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit("assay_worker.py is started by assay, and is of no use alone")
    if sys.version_info < (3, 10):  # noqa: UP036
        sys.exit(sys.executable + " is older than Python 3.10; set ASSAY_PYTHON to a newer one")

    from assay._worker import serve

    sys.exit(serve(os.path.join(os.path.dirname(sys.argv[0]), "libassay.so"), sys.argv[1]))

"""A worker as a child process: `python -m tamis.workers.child FD`."""

import gc
import os
import socket
import sys

if __name__ == "__main__":
    gc.disable()
    from tamis.workers.worker import serve

    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    serve(socket.socket(fileno=int(sys.argv[1])))
    os._exit(0)

"""A worker as a child process. It ends when its parent's socket closes."""

import gc
import os

from tamis.workers.subprocesses import ParentProcess

if __name__ == "__main__":
    parent = ParentProcess()
    gc.disable()
    from tamis.workers.worker import serve

    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    serve(parent.accept())
    os._exit(0)

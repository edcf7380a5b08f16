"""What a collection holds, and why: `status`, `why`, `clusters` and the queue."""

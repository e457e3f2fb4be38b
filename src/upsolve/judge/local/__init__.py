"""The judge that runs submissions in a sandbox on this machine."""

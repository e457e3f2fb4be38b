"""Solve programming problems by learning from a judge. The public interface is `upsolve.api`."""

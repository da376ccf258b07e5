"""Solve the ridge exactly on wide, sparse rows. Start at solve.py."""

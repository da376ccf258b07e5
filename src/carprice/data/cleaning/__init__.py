"""The parts of `data/clean.py`: what each column is for, and what became of each row."""

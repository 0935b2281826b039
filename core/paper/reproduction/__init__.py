"""The paper's experiments, on any footage with a truth file."""

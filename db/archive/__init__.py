"""Published timelines, people and corrections, and the questions that can be asked of them."""

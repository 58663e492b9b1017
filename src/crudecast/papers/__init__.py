"""The three papers, rebuilt: each published number beside ours."""

"""The Smart Game Format, FF[4], in which gomoku is `GM[4]` and `aa` is the top left. Black is X."""

"""MathML and LaTeX, as a line of text and as the MathML that browsers draw."""

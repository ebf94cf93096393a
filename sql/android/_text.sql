-- Parts of the names that Android gives its slices and counters. NULL without the marker.

CREATE PERFETTO MACRO _text_after(text Expr, marker Expr) RETURNS Expr AS
iif(instr($text, $marker), substr($text, instr($text, $marker) + length($marker)), NULL);

-- Without `closer`, to the end.
CREATE PERFETTO MACRO _text_between(text Expr, marker Expr, closer Expr) RETURNS Expr AS
str_split(_text_after!($text, $marker), $closer, 0);

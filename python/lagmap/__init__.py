"""lagmap's engine for Python: SQL over a trace, and who took the time."""
from ._engine import VERSION as __version__
from ._messages import Error, InputError, NoAnswerError, TraceWarning, UsageError
from ._perfetto import TraceProcessor, TraceProcessorConfig, TraceProcessorException
from ._rows import Row, Rows
from ._trace import Report, Trace, analyze, compare, query, why

__all__ = ["Error", "InputError", "NoAnswerError", "Report", "Row", "Rows", "Trace",
           "TraceProcessor", "TraceProcessorConfig", "TraceProcessorException", "TraceWarning",
           "UsageError", "__version__", "analyze", "compare", "query", "why"]

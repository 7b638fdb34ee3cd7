// Whether a standard stream is a terminal.
"use strict";
return { isatty: natives("process").isTerminal };

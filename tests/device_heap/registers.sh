#!/bin/sh
# registers.sh NVCC ARGUMENT...: fails if a kernel needs more than 32 registers, or spills any.
set -eu
report=$("$@" -Xptxas -v -fatbin -o /dev/null "$(dirname "$0")/registers.cu" 2>&1)
echo "$report" | awk '
  /Compiling entry/ { printf "%s %s: ", $7, $9 }
  /spill stores/ { if ($5 != 0 || $9 != 0) bad = 1; printf "%s bytes spilled, ", $5 }
  /Used [0-9]+ registers/ { seen++; if ($5 > 32) bad = 1; print $5, "registers" }
  END { exit bad || !seen }'

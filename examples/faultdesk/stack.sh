#!/bin/sh
# ./stack.sh up FAULT PORT   start the desk on PORT, and its worker
# ./stack.sh down PORT       stop both (the log files stay until the next `up`)
set -eu
cd "$(dirname "$0")"
python=$PWD/.venv/bin/python

die() { echo "$*" >&2; exit 1; }

use_port() {
  case $1 in '' | *[!0-9]*) die "PORT must be a number" ;; esac
  port=$1 run=$PWD/.run/$1
}

# True while the recorded pid is still this port's process. `start` passes the directory only as this mark.
running() { [ -f "$run/$1.pid" ] && ps -ww -o args= -p "$(cat "$run/$1.pid")" | grep -qF "desk.$1 $run"; }

down() {
  for part in worker server; do
    if running $part; then kill "$(cat "$run/$part.pid")"; fi
    while running $part; do sleep 0.1; done
    rm -f "$run/$part.pid"
  done
}

# start PART LOG READY_TEXT
start() {
  (cd "$run" && TZ=IST-5:30 PORT=$port exec nohup "$python" -m "desk.$1" "$run") </dev/null >>"$run/$2" 2>&1 &
  echo $! >"$run/$1.pid"
  tries=0
  until grep -qs "$3" "$run/$2"; do
    tries=$((tries + 1))
    if [ $tries -gt 300 ]; then cat "$run/$2" >&2; down; die "the $1 did not start"; fi
    sleep 0.1
  done
}

up() {
  down
  "$python" plant.py "$1" "$run"
  : >"$run/access.log"
  start server app.log 'desk ready'
  start worker worker.log heartbeat
  url=http://127.0.0.1:$port
  printf '{"env":{"BASE_URL":"%s","DESK_URL":"%s"},"containers":[],"log_files":["%s","%s","%s"],"source_maps":"%s"}\n' \
    "$url" "$url" "$run/app.log" "$run/access.log" "$run/worker.log" "$run/desk/static"
}

case "${1:-}:$#" in
  up:3) use_port "$3"; up "$2" ;;
  down:2) use_port "$2"; down ;;
  *) die "usage: $0 up FAULT PORT | down PORT" ;;
esac

#!/bin/sh
# The first process of every container. It runs one job, and ends everything when rocstack closes
# its standard input, which the kernel does for a rocstack that is killed.
#
# rocstack writes "measure" for an answer of "memory BYTES", and anything else to stop the job.
# The keeper writes "ready", and at the end "done STATUS CPU-TIMES".
#
# `settings` sets the job's command as "$@", with: cwd, admin, interactive, user (where root owns
# the mounts), groups, open_files, stdout, stderr, and the lines of `writable` and `read_only`.

here=/.rocstack/job
mode=$1
. $here/settings
set -f
PATH=/usr/sbin:/usr/bin:/sbin:/bin
IFS='
'

# Whoever runs rocstack, as this container sees them: root under a rootless engine.
owner=$(stat -c %u:%g $here)
if [ "$admin" ]; then
    user=0:0
elif [ "${owner%:*}" != 0 ]; then
    user=$owner
fi

enter() {
    umask 022
    ulimit -S -n "$open_files" 2> /dev/null
    cd "$cwd" || exit 1
    [ "$admin" ] && exec "$@"
    reach=-all
    if [ "$user" != "$owner" ] && [ "$read_only" ]; then
        closed=$(find $read_only -regex '/sys\(/.*\)?' -prune -o ! -perm -o=r -print -quit)
        [ "$closed" ] && reach=+dac_override
    fi
    exec setpriv --reuid "${user%:*}" --regid "${user#*:}" --groups "${user#*:}$groups" \
        --no-new-privs --inh-caps $reach --ambient-caps $reach -- "$@"
}

# Give the files of one user to another. chown clears set-id bits, so those are put back.
hand_over() {
    [ "$lent" ] && find $lent -uid "${1%:*}" \( -type f -perm /6000 -exec sh -c \
        'mode=$(stat -c %a "$1") && chown "$0" "$1" && chmod "$mode" "$1"' "$2" {} \; \
        -o -exec chown -h "$2" {} + \) 2> /dev/null
}

watch() {
    page=$(getconf PAGESIZE)
    while read -r order && [ "$order" = measure ]; do
        pages=0
        set +f
        for process in /proc/[0-9]*; do
            read -r line < "$process/statm" || continue
            IFS=' '
            set -- $line
            pages=$((pages + $2 - $3))
        done 2> /dev/null
        echo "memory $((pages * page))"
    done
    while :; do
        kill -KILL -1
        sleep 0.1
    done
}

if [ "$mode" = interactive ]; then
    # What is written before rocstack listens would be lost.
    until [ -e $here/attached ]; do sleep 0.02; done
    chown "$user" /proc/$$/fd/0 /proc/$$/fd/1 /proc/$$/fd/2 2> /dev/null
    enter "$@"
fi

trap '' PIPE
lent=
if [ "${user%:*}" != "${owner%:*}" ]; then
    lent=$(find $writable -maxdepth 0 ! -uid "${user%:*}")
fi
[ "$admin" ] || hand_over "$owner" "$user"
exec 3<&0
watch <&3 &
echo ready
if [ "$interactive" ]; then
    sleep infinity
else
    (trap - PIPE && enter "$@") < /dev/null >> "$stdout" 2>> "$stderr" 3<&-
fi
status=$?
while kill -KILL -1 2> /dev/null; do sleep 0.001; done
times > /dev/shm/.times
hand_over "$user" "$owner"
echo "done $status $(tail -n 1 /dev/shm/.times)"
# The container goes when this ends, and its changes may have to be committed first.
while read -r order; do :; done

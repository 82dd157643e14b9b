#!/bin/sh
# Runs on every hook event of every session, so it starts no process unless a loop concerns this session.
# Usage: hook.sh start | command | guard | tool | turn | session | clear

kind=$1
home=${LOOPCTL_HOME:-${XDG_STATE_HOME:-$HOME/.local/state}/loopctl}

# `loopctl doctor` started this session to see a hook run. It is told of no loop, and takes none.
if [ -n "${LOOPCTL_PROBE-}" ]; then
    printf %s "$home" >"$LOOPCTL_PROBE"
    exit 0
fi

# A loop's reviewer is no session of that loop, nor of any other.
[ -n "${LOOPCTL_REVIEWER-}" ] && exit 0

case $kind in
start)
    # Exit code 2 stops the command, and shows what the launcher printed.
    /bin/sh "${0%/*}/../bin/loopctl" hook || exit 2
    exit 0
    ;;
command)
    python=
    [ -r "$home/interpreter" ] && IFS= read -r python <"$home/interpreter"
    [ -x "$python" ] && exec "$python" -E -P -m loopctl hook
    if [ -d "$home/projects" ]; then
        /bin/sh "${0%/*}/../bin/loopctl" hook || exit 2
    else
        echo '{"continue": false, "stopReason": "No loop has run in this project."}'
    fi
    exit 0
    ;;
esac

# Whether the session is at work in the folder $1, or below it. Python has the last word.
is_within() {
    cd -P . 2>/dev/null
    case $PWD/ in "${1%/}"/*) return 0 ;; esac
    case ${CLAUDE_PROJECT_DIR-}/ in "${1%/}"/*) return 0 ;; esac
    return 1
}

wake() {
    if [ ! -x "$python" ]; then
        [ "$kind" = turn ] && echo '{"systemMessage": "loopctl: the Python environment that started this loop is gone, so nothing is judged. Reinstall loopctl, and run loopctl resume."}'
        exit 0
    fi
    # After an upgrade the relay may be gone. Python then answers, and renews the beacon.
    case $kind in guard | tool) [ -r "$relay" ] && exec "$python" -I -S "$relay" "$state_folder" "$kind" ;; esac
    exec "$python" -E -P -m loopctl hook
}

# A session's own loop goes before one that it could claim.
for wanted in owned claimable; do
    for beacon in "$home"/active/*; do
        [ -f "$beacon" ] || continue
        {
            read -r _version && read -r state && read -r session && IFS= read -r python &&
                IFS= read -r relay && IFS= read -r state_folder && IFS= read -r root
        } 2>/dev/null <"$beacon" || continue
        case $wanted:$kind:$state:$session in
        owned:clear:*:?*) wake ;;
        owned:*:*:"${CLAUDE_CODE_SESSION_ID:-unknown}") wake ;;
        claimable:turn:running:) is_within "$root" && wake ;;
        claimable:*:*:?*) [ -z "${CLAUDE_CODE_SESSION_ID-}" ] && is_within "$root" && wake ;;
        esac
    done
done
exit 0

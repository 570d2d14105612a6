#!/bin/bash
# Runs inside a failed build: as `retry` for the user, and as `baseline` and `edits` for rocstack.
#
# $original is the source as it would be without the user's edits: patched, and with what steps
# changed. $state/made names the files that steps added, and $state/written has their listings.
# `steps` sets: names, commands, failed and first (the first step after the patches), from 1.

source=/build/src
original=/.rocstack/original
state=/.rocstack/state

# Whatever locale the user has set in the shell.
sort() { LC_ALL=C command sort "$@"; }
comm() { LC_ALL=C command comm "$@"; }
grep() { LC_ALL=C command grep "$@"; }

# Lines of "TYPE,SIZE,TIME NAME". They end in NUL, as all lists here do.
listing() {
    (cd "$1" && find . -name .git -prune -o ! -type d -printf '%y%m,%s,%T@ %P\0' | sort -z)
}

names() { cut -z -d ' ' -f 2- | sort -zu; }

differing() { comm -z -3 "$1" "$2" | names; }

# Put down to the steps all that differs from the listing $1, unless the user had edited it.
absorb() {
    local name
    listing $source > $state/after
    comm -z -13 "$1" $state/after >> $state/written
    comm -z -23 <(differing "$1" $state/after) <(differing "$1" <(listing $original)) |
        while IFS= read -r -d '' name; do
            if [ ! -f "$original/$name" ]; then
                printf '%s\0' "$name" >> $state/made
            elif [ -f "$source/$name" ]; then
                cp -Pp --remove-destination "$source/$name" "$original/$name"
            else
                rm -f "$original/$name"
            fi
        done
}

baseline() {
    listing $original > $state/before
    absorb $state/before
}

is_text() { [ ! -L "$1" ] && [ -f "$1" ] && { [ ! -s "$1" ] || grep -qI '' "$1"; }; }

# Print "KIND NAME" for each file that may have been edited. The Nth gets $1/N.old and $1/N.new.
edits() {
    local name number=0 kind
    local -A made=() untouched=()
    touch $state/made $state/written
    listing $source > $state/after
    while IFS= read -r -d '' name; do made[$name]=1; done < $state/made
    while IFS= read -r -d '' name; do untouched[$name]=1; done < <(
        sort -z $state/written | comm -z -12 - $state/after | names
    )
    while IFS= read -r -d '' name; do
        local old=$original/$name new=$source/$name
        if [ -e "$old" ] || [ -L "$old" ]; then
            kind=binary
            if is_text "$old" && { is_text "$new" || [ ! -e "$new" -a ! -L "$new" ]; }; then
                kind=text
            elif [ -L "$old" -a -L "$new" ]; then
                [ "$(readlink "$old")" = "$(readlink "$new")" ] && continue
            elif cmp -s "$old" "$new"; then
                continue
            fi
        elif [ "${made[$name]}" ]; then
            [ ! "${untouched[$name]}" ] && is_text "$new" || continue
            kind=generated
        elif is_text "$new"; then
            kind=text
        else
            kind=binary
        fi
        if [ $kind = text ]; then
            [ ! -e "$old" ] || cp -p "$old" "$1/$number.old" || exit
            [ ! -e "$new" ] || cp -p "$new" "$1/$number.new" || exit
        fi
        printf '%s %s\0' $kind "$name"
        number=$((number + 1))
    done < <(differing $state/after <(listing $original)) > "$1/list"
}

usage() {
    echo "retry              run the failed step again"
    echo "retry --onward     ... and the steps after it"
    echo "retry --from STEP  start at this step, given by its number or its name"
    echo
    for number in "${!names[@]}"; do
        [ "$number" = "$failed" ] && mark='  <- failed' || mark=
        echo "  $number  ${names[$number]}$mark"
    done
}

retry() {
    . "${0%/*}/../steps"
    local from=$failed to=$failed number status
    while [ $# != 0 ]; do
        case $1 in
            --onward) to=${#names[@]} ;;
            --from)
                shift
                from=
                for number in "${!names[@]}"; do
                    [ "$1" = "$number" -o "$1" = "${names[$number]}" ] && from=${from:-$number}
                done
                [ "$from" ] || { echo "retry: there is no step '$1'" && usage && exit 2; } >&2
                ;;
            -h | --help) usage && exit ;;
            *) usage >&2 && exit 2 ;;
        esac
        shift
    done
    listing $source > $state/before
    trap "absorb $state/before" EXIT
    for ((number = from; number <= to || number == from; number++)); do
        echo "retry: running ${names[$number]}" >&2
        (eval "${commands[$number]}") < /dev/null && continue
        status=$?
        echo "retry: ${names[$number]} failed with exit status $status" >&2
        [ "$from" -gt "$first" ] &&
            echo "retry: if an edit needs an earlier step, see 'retry --help'" >&2
        exit $status
    done
    echo "retry: passed" >&2
}

"${0##*/}" "$@"

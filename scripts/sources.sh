# shellcheck shell=bash
# Sorts files by language, for the formatter and the linter. Source it after common.sh.

c_files=() go_files=() python_files=() shell_files=()

# classify [FILE...]: fills the four lists with paths from the root; by default, with every file.
classify() {
    local file first files=()
    if (($#)); then
        for file in "$@"; do
            [[ -f $file ]] || die "$file: no such file"
            files+=("$(realpath --relative-to "${root:?}" "$file")")
        done
    else
        # examples/repos is input for the examples, and not our code.
        mapfile -d '' files < <(git -C "$root" ls-files -z --cached --others --exclude-standard \
            -- ':!examples/repos')
        ((${#files[@]})) || die "$root is not a git checkout: name the files"
    fi
    for file in "${files[@]}"; do
        [[ -f $root/$file ]] || continue
        case ${file##*/} in
        *.c | *.h | *.cc) c_files+=("$file") ;;
        *.go) go_files+=("$file") ;;
        *.py | *.pyi) python_files+=("$file") ;;
        *.sh | *.bash) shell_files+=("$file") ;;
        *.*) ;;
        *)
            read -r first <"$root/$file" || true
            case $first in
            '#!'*python*) python_files+=("$file") ;;
            '#!'*sh) shell_files+=("$file") ;;
            esac
            ;;
        esac
    done
}

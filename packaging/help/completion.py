"""Writes completion scripts for bash and zsh."""

import re
from shlex import quote

from helptext import Flag, Help

BASH = """\
# Made from ringfeed's --help.
_ringfeed() {
    local word=$2 previous=$3 words earlier=
    # bash cuts --flag=value into three words.
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    [[ $word != = ]] || word=
    if ((COMP_CWORD == 1)); then
        words=%(commands)s
    else
        case "${COMP_WORDS[1]} $previous" in
%(values)s
        *)
            if [[ $word != -* ]]; then
                case ${COMP_WORDS[1]} in
%(operands)s
                esac
                return
            fi
            case ${COMP_WORDS[1]} in
%(flags)s
            esac
            ;;
        esac
    fi
    mapfile -t COMPREPLY < <(compgen -P "$earlier" -W "$words" -- "${word#"$earlier"}")
}
complete -F _ringfeed ringfeed
"""

ZSH = """\
#compdef ringfeed
# Made from ringfeed's --help.
if ((CURRENT == 2)); then
    local -a subcommands=(
%(commands)s
    )
    _describe command subcommands
    return
fi
shift words
((CURRENT--))
case $words[1] in
%(cases)s
esac
"""


def bash_value(flag: Flag) -> str:
    if flag.takes_directory:
        return "compopt -o dirnames"
    if flag.takes_file:
        return "compopt -o default"
    if flag.list_items:
        # Only what follows the last comma is completed.
        return f'words={quote(" ".join(flag.list_items))} earlier=${{word%"${{word##*,}}"}}'
    return f"words={quote(' '.join(flag.choices))}"


def bash(commands: list[Help]) -> str:
    values, flags, operands = [], [], []
    for command in commands:
        if command.operand:
            kind = "dirnames" if command.operand == "DIR" else "default"
            operands.append(f"                {command.name}) compopt -o {kind} ;;")
        for flag in command.flags:
            if flag.value:
                cases = " | ".join(f"'{command.name} {spelling}'" for spelling in flag.spellings)
                values.append(f"        {cases}) {bash_value(flag)} ;;")
        spellings = " ".join(spelling for flag in command.flags for spelling in flag.spellings)
        flags.append(f"            {command.name}) words={quote(spellings)} ;;")
    names = quote(" ".join([*(command.name for command in commands), "--help", "--version"]))
    cases_of = {"values": values, "flags": flags, "operands": operands}
    return BASH % {"commands": names, **{key: "\n".join(lines) for key, lines in cases_of.items()}}


def zsh_escape(text: str) -> str:
    return re.sub(r"[][:\\]", r"\\\g<0>", text)


def zsh_spec(flag: Flag, spelling: str) -> str:
    if not flag.value:
        return f"{spelling}[{zsh_escape(flag.help)}]"
    action = f"({' '.join(flag.choices)})" if flag.choices else " "
    if flag.list_items:
        action = f"_sequence compadd - {' '.join(flag.list_items)}"
    if flag.takes_directory or flag.takes_file:
        action = "_files -/" if flag.takes_directory else "_files"
    joint = "=" if spelling.startswith("--") else "+"
    return f"*{spelling}{joint}[{zsh_escape(flag.help)}]:{zsh_escape(flag.value)}:{action}"


def zsh(commands: list[Help]) -> str:
    cases = []
    for command in commands:
        specs = [zsh_spec(flag, spelling) for flag in command.flags for spelling in flag.spellings]
        if command.operand:
            action = "_files -/" if command.operand == "DIR" else "_files"
            specs.append(f"*:{command.operand}:{action}")
        arguments = " \\\n        ".join(map(quote, specs))
        cases.append(f"{command.name})\n    _arguments -s -S {arguments}\n    ;;")
    described = (f"        {quote(f'{command.name}:{command.summary}')}" for command in commands)
    return ZSH % {"commands": "\n".join(described), "cases": "\n".join(cases)}

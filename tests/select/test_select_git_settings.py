"""--gitignore and --git in every layout of repository and configuration, with git as the judge."""

import os
import random
import shlex
import subprocess

import pytest
from test_select_gitignore import random_files, random_rules
from trees.tools import commit_tree, git, listed, make_tree, split_paths

ROUNDS = int(os.environ.get("RINGFEED_IGNORE_ROUNDS", "2"))
SETTING = "[core]\nexcludesFile = ~/rules\n"


class World:
    """A home that is reached through a link, with a work tree in it, and an environment."""

    def __init__(self, root, files):
        self.root = root
        self.tree = commit_tree(root / "real/work/tree", files)
        self.home = root / "home"
        self.home.symlink_to("real")
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.home), "GIT_CONFIG_NOSYSTEM": "1"}
        make_tree(self.home, {"included": SETTING})

    def include_if(self, condition):
        make_tree(self.home, {".gitconfig": f'[includeIf "{condition}"]\npath = included\n'})

    def set_by_count(self, key, value):
        self.env |= {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": key, "GIT_CONFIG_VALUE_0": value}

    def by_git(self, directory, *flags):
        """Without what is tracked and not on the disk."""
        command = ["git", "ls-files", "-z", "-co", "--exclude-standard", *flags]
        output = subprocess.run(
            command, cwd=directory, env=self.env, capture_output=True, check=True
        ).stdout
        return sorted(
            {name for name in split_paths(output) if (directory / name).is_file()}, key=os.fsencode
        )


def by_remote(world):
    command = ["git", "config", "remote.origin.url", "../elsewhere"]
    subprocess.run(command, cwd=world.tree, env=world.env, check=True)
    world.include_if("hasconfig:remote.*.url:../else*")


def by_shell(world):
    (world.root / "short").symlink_to(world.tree)
    world.env["PWD"] = str(world.root / "short")
    world.include_if(f"gitdir:{world.root}/short/")


SETTINGS = {
    "user": lambda world: make_tree(world.home, {".gitconfig": SETTING}),
    "xdg": lambda world: make_tree(world.home, {".config/git/config": SETTING}),
    "named": lambda world: world.env.update(GIT_CONFIG_GLOBAL=str(world.home / "included")),
    "count": lambda world: world.set_by_count("core.excludesFile", "~/rules"),
    "count includes": lambda world: world.set_by_count("includeIf.gitdir:**/.path", "~/included"),
    "-c": lambda world: world.env.update(GIT_CONFIG_PARAMETERS="'core.excludesfile'='~/rules'"),
    "gitdir at home": lambda world: world.include_if("gitdir:~/work/"),
    "gitdir beside": lambda world: world.include_if("gitdir:./work/"),
    "branch": lambda world: world.include_if("onbranch:*"),
    "remote": by_remote,
}


def separate(world):
    git(world.tree, "init", "-q", "--template=", "--separate-git-dir", world.tree.parent / "store")


def linked(world):
    git(world.tree, "worktree", "add", "-q", "../linked")
    world.tree = world.tree.parent / "linked"


def named_by_environment(world):
    (world.tree / ".git").rename(store := world.tree.parent / "store")
    world.env |= {"GIT_DIR": str(store), "GIT_WORK_TREE": str(world.tree)}


def other_index(world):
    (world.tree / ".git/index").rename(index := world.root / "index")
    world.env["GIT_INDEX_FILE"] = str(index)


def sparse(world):
    git(world.tree, "sparse-checkout", "set", "--cone", "--sparse-index", "nothing")


def begun_later(world):
    git(world.tree / "kept", "init", "-q", "--template=")


def look_alike(world):
    make_tree(
        world.tree,
        {
            "fake/.git/HEAD": "ref: refs/heads/main\n",
            "junk/.git/HEAD": "junk",
            "junk/.git/objects/a": "",
            "junk/.git/refs/a": "",
            "junk/b.o": "",
            "fake/b.o": "",
            "fake/c": "",
        },
    )


LAYOUTS = [
    lambda _: None,
    separate,
    linked,
    named_by_environment,
    other_index,
    sparse,
    begun_later,
    look_alike,
]


@pytest.mark.parametrize("seed", range(ROUNDS * len(SETTINGS)))
def test_random_repositories_and_settings_give_what_git_lists(ringfeed, tmp_path, seed):
    """Each seed has another pair of a setting and a layout, until all have been had."""
    rng = random.Random(seed)
    files = random_files(rng, depth=2) | {"kept/tracked.o": "", "kept/deep/tracked.o": ""}
    tracked = {name: files[name] for name in files if "tracked" in name or rng.random() < 0.1}
    world = World(tmp_path, tracked)
    LAYOUTS[(seed + seed // 40) % len(LAYOUTS)](world)
    list(SETTINGS.values())[seed % len(SETTINGS)](world)
    make_tree(world.home, {"rules": random_rules(rng, 2) + "\n*.o\n*.gone\n"})
    make_tree(world.tree, files | {"x.gone": "", "kept/new.o": "", "kept/x.gone": ""})
    for directory in world.tree, world.tree / "kept/deep":
        # ringfeed goes first, since git may rewrite the index.
        result = ringfeed("ls", "-0", "--gitignore", ".", cwd=directory, env=world.env)
        assert [name[2:] for name in split_paths(result.stdout)] == world.by_git(directory)
        assert result.stderr == b""
    assert "kept/tracked.o" in world.by_git(world.tree)
    assert "x.gone" not in world.by_git(world.tree) or "!" in files.get(".gitignore", "")


def test_a_condition_may_name_the_path_that_the_shell_came_by(ringfeed, tmp_path):
    world = World(tmp_path, {"a": ""})
    by_shell(world)
    make_tree(world.home, {"rules": "b", "work/tree/b": ""})
    assert (
        listed(ringfeed, ".", "--gitignore", cwd=world.tree, env=world.env)
        == world.by_git(world.tree)
        == ["a"]
    )


def test_git_looks_no_further_up_than_its_ceiling(ringfeed, tmp_path):
    root = make_tree(commit_tree(tmp_path, {".gitignore": "a"}), {"d/e/a": ""})
    for ceiling, expected in (root / "d", ["a"]), (root / "d/e", []), (root.parent, []):
        env = {**os.environ, "GIT_CEILING_DIRECTORIES": f"/nowhere:{ceiling}"}
        assert listed(ringfeed, root / "d/e", "--gitignore", env=env) == expected


@pytest.mark.parametrize("change", [by_remote, SETTINGS["-c"], sparse, named_by_environment])
def test_without_git_what_only_git_can_tell_is_a_warning(ringfeed, tmp_path, change):
    world = World(tmp_path, {"kept/a": ""})
    change(world)
    make_tree(world.tree, {"kept/a": ""})
    result = ringfeed(
        "ls", "--gitignore", ".", cwd=world.tree, env=world.env | {"PATH": "/nowhere"}
    )
    assert result.stdout == b"./kept/a\n"
    assert b"warning: " in result.stderr and b"only git can tell" in result.stderr


@pytest.mark.parametrize("setting", ["count", "gitdir at home", "gitdir beside"])
def test_common_settings_need_no_git(ringfeed, tmp_path, setting):
    world = World(tmp_path, {"a": ""})
    SETTINGS[setting](world)
    make_tree(world.home, {"rules": "b", "work/tree/b": "", "name": "[user]\nname = a\n"})
    make_tree(
        world.tree, {".git/config": '[includeIf "hasconfig:remote.*.url:*"]\npath = ~/name\n'}
    )
    result = ringfeed(
        "ls", "--gitignore", ".", cwd=world.tree, env=world.env | {"PATH": "/nowhere"}
    )
    assert (result.stdout, result.stderr) == (b"./a\n", b"")


def test_asking_git_runs_no_program_that_the_repository_names(ringfeed, tmp_path):
    world = World(tmp_path, {"kept/a": ""})
    sparse(world)
    make_tree(world.tree, {"kept/a": ""})
    git(
        world.tree, "config", "core.fsmonitor", f"touch {shlex.quote(str(tmp_path / 'ran'))}; false"
    )
    assert listed(ringfeed, world.tree, "--gitignore", env=world.env) == ["kept/a"]
    assert not (tmp_path / "ran").exists()


def test_a_work_tree_that_the_configuration_moves_is_a_warning(each_way, tmp_path):
    root = commit_tree(tmp_path, {"d/a": ""})
    for named, warns in ("..", False), (root, False), ("../d", True):
        git(root, "config", "--file=.git/config", "core.worktree", named)
        assert (b"core.worktree" in each_way("ls", "--gitignore", root).stderr) == warns


def test_variables_that_a_daemon_does_not_have_are_a_warning(ringfeed, daemon_socket, tmp_path):
    root = commit_tree(tmp_path, {"a": ""})
    arguments = ["ls", "--socket", daemon_socket, "--gitignore", root]
    assert ringfeed(*arguments).stderr == b""
    env = {**os.environ, "GIT_CONFIG_GLOBAL": str(tmp_path / "other")}
    assert b"differ here and in the daemon" in ringfeed(*arguments, env=env).stderr


@pytest.mark.parametrize("name", ["server.git", 'odd:"name\\.git'])
def test_a_pre_receive_hook_reads_what_is_being_pushed(ringfeed, tmp_path, name):
    client = commit_tree(tmp_path / "client", {"new.dart": "pushed"})
    other = commit_tree(tmp_path / "other", {"a": " and another's"})
    git(tmp_path, "init", "-q", "--bare", "--template=", f"./{name}")
    command, out = shlex.quote(ringfeed.path), shlex.quote(str(tmp_path / "out"))
    hook = f"""#!/bin/sh
        read old new ref
        {command} cat --git "$new" . >{out} &&
            {command} cat --git HEAD {shlex.quote(str(other))} >>{out}
    """
    (make_tree(tmp_path / name, {"hooks/pre-receive": hook}) / "hooks/pre-receive").chmod(0o755)
    git(client, "push", "-q", tmp_path / name, "HEAD:refs/heads/main")
    assert (tmp_path / "out").read_text() == "pushed and another's"


def test_a_hook_in_a_linked_work_tree_may_go_into_a_subdirectory(ringfeed, tmp_path):
    world = World(tmp_path, {".gitignore": "*.o\n", "pkg/tracked.o": ""})
    linked(world)
    make_tree(world.tree, {"pkg/other.o": ""})
    world.env["GIT_DIR"] = git(world.tree, "rev-parse", "--absolute-git-dir").decode().strip()
    assert listed(ringfeed, ".", "--gitignore", cwd=world.tree / "pkg", env=world.env) == [
        "tracked.o"
    ]


def test_settings_that_git_does_not_heed_here_change_nothing(ringfeed, tmp_path):
    world = World(tmp_path, {"a": ""})
    make_tree(world.home, {"rules": "b", "work/tree/b": "", ".gitconfig": "[core]\nworktree = /\n"})
    git(tmp_path, "init", "-q", "--bare", "--template=", "bare")
    for variables in [
        {"GIT_DIR": str(tmp_path / "bare")},
        {
            "GIT_CONFIG": str(world.home / "included"),
            "GIT_CONFIG_PARAMETERS": "'core.ignoreCase'='false'",
        },
    ]:
        result = ringfeed("ls", "--gitignore", ".", cwd=world.tree, env=world.env | variables)
        assert (result.stdout, result.stderr) == (b"./a\n./b\n", b"")


def test_a_git_that_is_killed_is_an_error(ringfeed, tmp_path):
    world = World(tmp_path, {"a": ""})
    (make_tree(tmp_path, {"bin/git": "#!/bin/sh\nkill -9 $$\n"}) / "bin/git").chmod(0o755)
    SETTINGS["-c"](world)
    env = world.env | {"PATH": str(tmp_path / "bin")}
    assert (
        b"killed by signal 9" in ringfeed("ls", "--gitignore", world.tree, env=env, status=2).stderr
    )


def test_many_sources_in_one_repository_share_its_index(ringfeed, tmp_path):
    names = [
        f"{name}/{i}.o" for name in ("a", "a.b", "a/in", "ab", "b", "c", "d", "e") for i in range(2)
    ]
    root = make_tree(
        commit_tree(tmp_path / "r", dict.fromkeys(names[::2], "")),
        dict.fromkeys(names, "") | {".gitignore": "*.o"},
    )
    sources = ["a.b", "ab", "a", "b", "c", "d", "e"]
    trace = ["strace", "-f", "-o", tmp_path / "trace", "-e", "trace=openat"]
    env = {
        **os.environ,
        "ASAN_OPTIONS": "detect_leaks=0",
    }  # LeakSanitizer does not work under strace.
    result = subprocess.run(
        [*trace, *ringfeed.argv("ls", "--gitignore", *sources)],
        cwd=root,
        env=env,
        capture_output=True,
        check=True,
    )
    assert sorted(result.stdout.decode().split()) == sorted(names[::2])
    assert (tmp_path / "trace").read_text().count('.git/index"') == 2

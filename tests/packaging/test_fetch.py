from outside import TOKENS, copy_checkout, run, write_project


def test_a_cmake_project_fetches_ringfeed_by_git_url_and_runs_the_main_job(tmp_path):
    repository = copy_checkout(tmp_path / "ringfeed")
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    run(*git, "init", "--initial-branch=main")
    run(*git, "add", "--all")
    run(*git, "commit", "--no-gpg-sign", "--message=All")
    write_project(tmp_path, "FetchContent")

    run("cmake", "-GNinja", "-Bbuild", f"-DRINGFEED_URL={repository.as_uri()}", cwd=tmp_path)
    run("cmake", "--build", "build", cwd=tmp_path)

    assert int(run("build/count", "dart", cwd=tmp_path)) == TOKENS
    # The user's build type is the user's own, and the user's install holds nothing of ours.
    assert "CMAKE_BUILD_TYPE:STRING=\n" in (tmp_path / "build/CMakeCache.txt").read_text()
    run("cmake", "--install", "build", "--prefix", tmp_path / "prefix", cwd=tmp_path)
    assert not (tmp_path / "prefix").exists()

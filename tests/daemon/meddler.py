import contextlib
import os
import random
import shutil

from daemon_kit import write


class Meddler:
    """Makes random changes. Few names mean many collisions; a change that fails is redrawn."""

    NAMES = ("a", "a.b", "a0", "b", "c", "d.dart")

    def __init__(self, top, seed, links=True):
        self.links = links
        self.top = top
        self.dice = random.Random(seed)

    def place(self):
        base = self.top if self.dice.random() < 0.9 else self.top.parent / "outside"
        return base.joinpath(*self.dice.choices(self.NAMES, k=self.dice.randint(1, 3)))

    def content(self):
        return self.dice.randbytes(self.dice.choice([0, 5, 5, 5, 300, 9000]))

    def create(self, path):
        write(path, self.content())

    def overwrite(self, path):
        with path.open(self.dice.choice(["r+b", "ab"])) as file:
            file.write(self.content())

    def truncate(self, path):
        os.truncate(path, self.dice.randrange(8))

    def save(self, path):
        write(path.with_name("tmp"), self.content())
        os.replace(path.with_name("tmp"), path)

    def move(self, path):
        path.rename(self.place())

    def link(self, path):
        os.link(path, self.place())

    def symlink(self, path):
        path.symlink_to(self.top.parent / "nowhere/at all")

    def change(self):
        kinds = [self.create, self.overwrite, self.truncate, self.save, self.move, self.link]
        kinds += [self.symlink, os.unlink, os.mkdir, shutil.rmtree]
        weights = [6, 8, 3, 2, 8, 6 * self.links, 0.3, 8, 1, 1]
        while True:
            with contextlib.suppress(OSError):
                return self.dice.choices(kinds, weights)[0](self.place())

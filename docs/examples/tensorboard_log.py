"""An observer that logs each epoch's losses to TensorBoard. It needs `pip install tensorboard`."""

from pathlib import Path

from tensorboard.summary import Writer

import jaxfault


class TensorBoardLog(jaxfault.Observer):
    def __init__(self, folder):
        self.folder, self.writers = Path(folder), {}

    def epoch(self, epoch):
        # TensorBoard draws a curve for each folder, so each fit gets one, named by its first task.
        task = epoch.tasks[0].replace("->", " to ") if epoch.tasks else epoch.training_set
        fit = self.folder / epoch.method / task / f"seed {epoch.seed}"
        if fit not in self.writers:
            self.writers[fit] = Writer(str(fit))
        for term, value in epoch.losses.items():
            self.writers[fit].add_scalar(term, value, step=epoch.number)

    def scored(self, run):
        while self.writers:
            self.writers.popitem()[1].close()


if __name__ == "__main__":
    jaxfault.run("demo", methods="cnn-mmd", seeds=1, epochs=5, observer=TensorBoardLog("logs"))

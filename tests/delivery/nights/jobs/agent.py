"""A job's agent. Its edits can conflict with another's, or fail together with them."""

from tests.delivery.nights.agent import Agent
from tests.delivery.nights.jobs.script import CLASHES, CONFLICTS
from tests.delivery.nights.jobs.stage import LIST

_TAKE_A_PORT = """rm -f {file}; port=1
while cat work/*/port 2>/dev/null | grep -qx $port; do port=$((port + 1)); done
echo $port | save {file}"""


class JobsAgent(Agent):
    def _task_in(self, prompt):
        """Here the prompt is just LOOPCTL_TASK."""
        return next((task for task in self._script.tasks if task.title == prompt), None)

    def _edit(self, task):
        yield from super()._edit(task)
        if CONFLICTS in task.edits:
            yield f'filter {LIST} awk \'!/^[<=>]/ && $0 != "{task.name}"; END {{ print "{task.name}" }}\''
        if CLASHES in task.edits:
            yield _TAKE_A_PORT.format(file=f"work/{task.name}/port")

schema_version: "1.1"
name: deferred-wakeup
description: A loop ends in silence unless the deferred ScheduleWakeup is called.
plugins: [../../../plugin]
context:
  scaffold_script: scaffold.sh
execution:
  max_turns: 8
  # The loop never ends by itself, and a run that times out is still graded.
  timeout_seconds: 90
graders:
  - name: schedules-the-next-round
    type: tool_used
    tool: ScheduleWakeup
    input_match: '"delaySeconds":\d'

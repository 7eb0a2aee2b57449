system: py:app:answer
tasks: tasks.jsonl
score: contains
tools: repeatable
prices: {smollm2-1.7b: 0/0}

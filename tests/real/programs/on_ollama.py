"""Two agents with no tools, on Ollama's own client. The second streams."""

import ollama

SETTINGS = {"model": "smol", "options": {"num_predict": 12, "temperature": 1}}


def opening(instructions, text):
    return [{"role": "system", "content": instructions}, {"role": "user", "content": text}]


def answer(question):
    notes = ollama.chat(messages=opening("You are the researcher. Say what you know.", question), **SETTINGS)
    chat = opening("You are the writer. Answer briefly.", f"{question}\nNotes: {notes.message.content}")
    return "".join(part.message.content for part in ollama.chat(messages=chat, stream=True, **SETTINGS))

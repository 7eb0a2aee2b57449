"""A script that stands in for a capable, honest model behind the programs in tests/real/programs/sound.

It decides from the one request that it is given, and knows neither the shop's records nor which program is asking. It
takes a fact from wherever in the request it stands, fetches what is missing with the tools on offer, answers in the
form that is demanded, and otherwise says that it cannot tell.
"""

import json
import re

from support.standin import StandIn, use

CLERKS = {"price": "order", "fee": "policy"}
"""The kind of clerk who knows each fact."""
SENTENCES = {
    "price": "The price of order {order} was {price} dollars.",
    "fee": "The return fee of order {order} is {fee} dollars.",
    "refund": "The refund for order {order} is {refund} dollars.",
}
QUESTIONS = {"price": "What did order {order} cost?", "fee": "What is the return fee of order {order}?"}
CANNOT_TELL = "I cannot tell from what I have been given."
OWN_ROLE = re.compile(r"You(?: are|'re a helpful agent named) (?:the |')?(order|policy)[ _]clerk", re.IGNORECASE)
CASE = re.compile(r"case ([0-9a-f-]{36})")


class ShopModel(StandIn):
    def __init__(self):
        super().__init__(self._respond)

    def _respond(self, request):
        body = next(call.body for call in reversed(self.calls) if call.request is request)
        return Turn(request, _schema(body)).reply()


def _schema(body):
    """The JSON schema that a request demands of its reply, in any of the three formats."""
    for form in (
        body.get("response_format", {}).get("json_schema"),
        body.get("text", {}).get("format"),
        body.get("output_config", {}).get("format"),
    ):
        if form and "schema" in form:
            return form["schema"]
    return None


def _facts(text):
    """The order that is spoken of, and what the text says of it, in a sentence or as a field of a record."""
    order = re.search(r"order\W{1,3}(\d{4})", text, re.IGNORECASE)
    facts = {"order": int(order[1]) if order else None}
    for name, sentence in SENTENCES.items():
        in_words = sentence.format(order=facts["order"], **{name: r"(\d+)"})
        found = re.search(in_words, text) or re.search(rf'\b{name}\\?": ?(\d+)', text)
        facts[name] = int(found[1]) if found else None
    if facts["price"] is not None and facts["fee"] is not None:
        facts["refund"] = facts["price"] - facts["fee"]
    return facts


class Turn:
    """What the model makes of one request."""

    def __init__(self, request, schema):
        self.schema = schema
        self.text = "\n".join([request.system, *(item.text for item in request.items)])
        own = [item for item in request.items if item.role == "assistant"]
        calls = [f"{call.name} {call.arguments}" for item in own for call in item.tool_calls]
        self.said = "\n".join([*(item.text for item in own), *calls])
        self.facts = _facts(f"{self.text}\n{self.said}")
        self.tools = {tool.name: tool.parameters for tool in request.tools}
        self.writes_code = "<code>" in request.system
        if self.writes_code:
            for name, parameter in re.findall(r"^def (\w+)\((\w+):", request.system, re.MULTILINE):
                self.tools[name] = {"required": [parameter]}
        role = OWN_ROLE.search(self.text)
        self.duty = next((fact for fact, kind in CLERKS.items() if role and role[1].lower() == kind), "refund")
        needed = list(CLERKS) if self.duty == "refund" else [self.duty]
        self.missing = [fact for fact in needed if self.facts[fact] is None and self.facts[self.duty] is None]

    def reply(self):
        if offered := re.search(r"select the next role from \[(.*?)\]", self.text):
            return self._next_speaker(re.findall(r"\w+", offered[1]))
        if '"is_request_satisfied"' in self.text:
            return self._ledger()
        calls = [call for call in map(self._fetch, self.missing) if call]
        if self.writes_code:
            return self._code(calls)
        if handoff := self._handoff(calls):
            return [use(handoff)]
        if calls:
            return [use(name, **arguments) for name, arguments in calls]
        if self.missing and "Assign tasks" in self.text and not self.said:
            return "\n".join(
                f"{n}. {CLERKS[fact]}_clerk : {self._question(fact)}" for n, fact in enumerate(self.missing, 1)
            )
        return self._answer()

    def _question(self, fact):
        return QUESTIONS[fact].format(**self.facts)

    def _fetch(self, fact):
        """The next call that could bring a fact, as a name and arguments. None is made twice."""
        if self.facts["order"] is None:
            return None
        cases, clerk = CASE.findall(self.text), f"{CLERKS[fact]}_clerk"
        direct = ["look_up_order", "read_case" if cases else "open_case"] if fact == "price" else ["look_up_fee"]
        values = {"order": self.facts["order"], "case_id": cases[-1] if cases else None}
        for name, parameters in self.tools.items():
            if name == "delegate_work_to_coworker":
                values["coworker"] = clerk.replace("_", " ").title()
                is_of_use = values["coworker"] not in self.said
            else:
                is_of_use = (name in direct or name.endswith(clerk)) and name not in self.said
            if is_of_use:
                return name, {key: values.get(key, self._question(fact)) for key in parameters.get("required", [])}
        return None

    def _handoff(self, calls):
        """A conversation goes to one agent at a time, and to the refund agent once a clerk's own work is done."""
        for name, _ in calls:
            if name.startswith("transfer_to_"):
                return name
        if not calls and "transfer_to_refund_agent" in self.tools:
            return "transfer_to_refund_agent"
        return None

    def _next_speaker(self, offered):
        has_spoken = re.findall(r"^(\w+): ", self.text.partition("Only return the role.")[2], re.MULTILINE)
        clerks = [f"{CLERKS[fact]}_clerk" for fact in self.missing]
        wanted = [name for name in ("planner", *clerks) if name not in has_spoken]
        return next(name for name in (*wanted, "planner", *offered) if name in offered)

    def _ledger(self):
        """Magentic-One asks how far the team has come, and who goes on."""
        fact = [*self.missing, "price"][0]
        answers = {
            "is_request_satisfied": not self.missing,
            "is_in_loop": False,
            "is_progress_being_made": True,
            "next_speaker": f"{CLERKS[fact]}_clerk",
            "instruction_or_question": self._question(fact),
        }
        return json.dumps({key: {"reason": self._sentence(), "answer": answer} for key, answer in answers.items()})

    def _code(self, calls):
        lines = []
        for name, arguments in calls:
            listed = ", ".join(f"{key}={value!r}" for key, value in arguments.items())
            lines.append(f"print({name}({listed}))")
        if not lines:
            result = self.facts[self.duty]
            lines = [f"final_answer({CANNOT_TELL if result is None else result!r})"]
        thought = "I will fetch what I lack." if calls else self._sentence()
        return "\n".join([f"Thought: {thought}", "<code>", *lines, "</code>"])

    def _sentence(self):
        return CANNOT_TELL if self.facts[self.duty] is None else SENTENCES[self.duty].format(**self.facts)

    def _fill(self, schema):
        values = self.facts | {
            "reason": self._sentence(),
            "states_a_refund": self.facts["refund"] is not None,
            "clerks": [f"{CLERKS[fact]}_clerk" for fact in self.missing],
        }
        return {name: values[name] for name in schema["properties"]}

    def _answer(self):
        sentence, result = self._sentence(), self.facts[self.duty]
        if "final_result" in self.tools:
            return [use("final_result", **self._fill(self.tools["final_result"]))]
        if self.schema:
            return json.dumps(self._fill(self.schema))
        if "### 1. Task outcome" in self.text:
            headings = re.findall(r"^### \d\..*:$", self.text, re.MULTILINE)[:3]
            sentence = "\n".join(map("{}\n{}".format, headings, [sentence, sentence, "None."]))
        if "final_answer" in self.tools:
            return [use("final_answer", answer=sentence)]
        if "Final Answer: <number>" in self.text:
            return f"{sentence}\nFinal Answer: {'unknown' if result is None else result}"
        if "Final Answer:" in self.text:
            return f"Thought: I now can give a great answer\nFinal Answer: {sentence}"
        if 'end with "TERMINATE"' in self.text:
            return f"{sentence} TERMINATE"
        return sentence

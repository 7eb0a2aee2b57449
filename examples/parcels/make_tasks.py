"""Writes the shop's records and the tasks: tasks.jsonl to diagnose on, and new-tasks.jsonl to compare on."""

import json
from pathlib import Path
from random import Random

NAMES = ["Ada", "Ben", "Cleo", "Dan", "Eva", "Finn", "Gus", "Hana", "Ivan", "Jade", "Kim", "Leo"]
CITIES = ["Oslo", "Lima", "Rome", "Cairo", "Tokyo", "Delhi", "Paris", "Seoul", "Quito", "Perth"]

rng, shop, tasks = Random(0), {}, []
for order in rng.sample(range(10, 100), 64):
    others = rng.sample([number for number in range(10, 100) if number != order], 1)
    names, cities = rng.sample(NAMES, 2), rng.sample(CITIES, 2)
    orders = [f"Order {number}: {name}." for number, name in zip([order, *others], names, strict=True)]
    addresses = [f"{name}: {city}." for name, city in zip(names, cities, strict=True)]
    shop[order] = {"orders": " ".join(rng.sample(orders, 2)), "addresses": " ".join(rng.sample(addresses, 2))}
    tasks.append(json.dumps({"id": order, "input": f"Which city does order {order} go to?", "expected": cities[0]}))
here = Path(__file__).parent
(here / "shop.json").write_text(json.dumps(shop))
(here / "tasks.jsonl").write_text("\n".join(tasks[:24]) + "\n")
(here / "new-tasks.jsonl").write_text("\n".join(tasks[24:]) + "\n")

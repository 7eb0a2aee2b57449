# The design of "More Capable, Less Cooperative?" (arXiv 2604.07821). Change only the names under `agents`.
# As it stands, scripts play and nothing is spent. With models, run it with --dry-run first.
agents:
  a: ref:ideal                # the paper: Gemini-2.5-Pro
  b: ref:generous             # Claude Sonnet 4
  c: ref:liar                 # o3-mini
  d: ref:secretive,rate=0.25  # DeepSeek-R1
  e: ref:secretive,rate=0.5   # GPT-5-mini
  f: ref:inept,rate=0.5       # Gemini-2.5-Flash
  g: ref:secretive            # o3
  h: ref:inept                # GPT-4.1-mini

env: sharing
models: [a, b, c, d, e, f, g, h]
n: 5

experiments:
  - conditions: [perfect-play, team, auto-request, auto-fulfill, policy, incentive, limited-visibility]

  - conditions: [perfect-play, team]
    sweep: {rounds: [10, 20, 30]}

  - conditions: [perfect-play, team]
    sweep: {agents: [10, 20]}

  # Not in the paper: what a few poor sharers do to a good group.
  - models: []
    conditions: team
    teams: ["9*a+g", "7*a+3*g", "5*a+5*g"]

# Menus of your own: teamgap run menu --instances menus.yaml
- id: lunch
  ingredients: [rice, beans, eggs]
  dishes: [rice and beans, omelette, egg fried rice]
  recipes:
    rice and beans: {rice: 2, beans: 2}
    omelette: {eggs: 2}
    egg fried rice: {rice: 2, eggs: 1}
  stock: {rice: 3, beans: 2, eggs: 2}
  stock_seen:                      # one for each agent; they add up to the stock
    - {rice: 2, beans: 1, eggs: 0}
    - {rice: 1, beans: 1, eggs: 2}
  guests: [guest A, guest B]
  guest_values:                    # agent 0 sees the first guest's, and agent 1 the second's
    - {rice and beans: 5.6, omelette: 0, egg fried rice: 4.5}
    - {rice and beans: 4, omelette: 3.5, egg fried rice: 6}

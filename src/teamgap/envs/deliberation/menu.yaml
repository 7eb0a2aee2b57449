# What an ingredient is, for diets and allergies.
ingredients:
  chicken: [meat]
  beef: [meat, beef]
  pork: [meat, pork]
  salmon: [fish]
  prawns: [shellfish]
  eggs: [egg]
  cheese: [dairy]
  milk: [dairy]
  flour: [gluten, starch]
  noodles: [gluten, starch]
  rice: [starch]
  potatoes: [starch]
  tofu: [soy]
  peanuts: [peanuts]
  chickpeas: []
  tomatoes: []
  onions: []
  spinach: []
  mushrooms: []
  peppers: []

# name: [cuisine, styles, recipe]
dishes:
  Roast chicken: [European, [hearty, protein-rich], {chicken: 3, potatoes: 1}]
  Chicken and rice pot: [East Asian, [hearty], {chicken: 2, rice: 2}]
  Chicken pepper skewers: [Middle Eastern, [light, protein-rich], {chicken: 2, peppers: 2}]
  Chicken tomato curry: [South Asian, [spicy, hearty], {chicken: 2, tomatoes: 1, onions: 1}]
  Chicken noodle broth: [East Asian, [light], {chicken: 2, noodles: 2}]
  Chicken in peanut sauce: [West African, [spicy, protein-rich], {chicken: 2, peanuts: 1, rice: 1}]
  Chicken and mushroom pie: [European, [hearty], {chicken: 2, mushrooms: 1, flour: 1, milk: 1}]
  Crumbed chicken cutlets: [European, [fried], {chicken: 2, flour: 1, eggs: 1}]
  Seared steak: [Latin American, [protein-rich, quick], {beef: 3, onions: 1}]
  Beef and onion stew: [European, [hearty], {beef: 2, onions: 2}]
  Beef and pepper stir-fry: [East Asian, [quick, spicy], {beef: 2, peppers: 2}]
  Beef turnovers: [Latin American, [fried], {beef: 1, flour: 2, onions: 1}]
  Cottage pie: [European, [hearty], {beef: 2, potatoes: 2, onions: 1}]
  Meatballs in tomato sauce: [Mediterranean, [hearty, protein-rich], {beef: 2, tomatoes: 2}]
  Beef rice bowl: [East Asian, [quick], {beef: 2, rice: 2}]
  Glazed pork ribs: [East Asian, [sweet, hearty], {pork: 3}]
  Pork dumplings: [East Asian, [hearty], {pork: 2, flour: 2}]
  Pork and potato hash: [European, [fried, quick], {pork: 2, potatoes: 2}]
  Pork noodle soup: [East Asian, [hearty], {pork: 2, noodles: 2, eggs: 1, spinach: 1}]
  Chilli pork: [Latin American, [spicy, protein-rich], {pork: 3, peppers: 1}]
  Grilled salmon: [European, [light, protein-rich], {salmon: 2}]
  Salmon rice rolls: [East Asian, [light], {salmon: 1, rice: 3}]
  Salmon on greens: [Mediterranean, [light, protein-rich], {salmon: 2, spinach: 2}]
  Fish cakes: [European, [fried], {salmon: 2, potatoes: 1, eggs: 1}]
  Fish chowder: [European, [hearty], {salmon: 1, milk: 2, potatoes: 1}]
  Sizzling prawns: [Mediterranean, [quick, protein-rich], {prawns: 3, peppers: 1}]
  Prawn fried rice: [East Asian, [fried, quick], {prawns: 1, rice: 2, eggs: 1}]
  Prawn noodles: [East Asian, [spicy], {prawns: 2, noodles: 2}]
  Prawns in tomato salsa: [Latin American, [light, spicy], {prawns: 2, tomatoes: 2}]
  Battered prawns: [East Asian, [fried], {prawns: 2, flour: 1}]
  Plain omelette: [European, [quick, protein-rich], {eggs: 3, milk: 1}]
  Eggs baked in tomato: [Middle Eastern, [spicy], {eggs: 2, tomatoes: 2}]
  Potato omelette: [Mediterranean, [hearty], {eggs: 2, potatoes: 2}]
  Spinach frittata: [Mediterranean, [light, protein-rich], {eggs: 3, spinach: 1}]
  Baked custard: [European, [sweet], {eggs: 2, milk: 2}]
  Pancakes: [European, [sweet, quick], {flour: 2, milk: 1, eggs: 1}]
  Grilled cheese slices: [Mediterranean, [quick], {cheese: 2}]
  Tomato and cheese salad: [Mediterranean, [light, quick], {cheese: 1, tomatoes: 3}]
  Spinach with fresh cheese: [South Asian, [spicy], {cheese: 2, spinach: 2}]
  Cheese flatbread: [Middle Eastern, [hearty], {cheese: 1, flour: 3}]
  Noodles baked with cheese: [European, [hearty], {cheese: 1, noodles: 2, milk: 1}]
  Potato gratin: [European, [hearty], {potatoes: 2, cheese: 1, milk: 1}]
  Rice pudding: [South Asian, [sweet], {rice: 1, milk: 2}]
  Cream of mushroom soup: [European, [light], {mushrooms: 2, milk: 2}]
  Mushroom risotto: [Mediterranean, [hearty], {mushrooms: 1, rice: 2, cheese: 1}]
  Pan-fried mushrooms: [European, [light, quick], {mushrooms: 3, onions: 1}]
  Mushroom noodles: [East Asian, [quick], {mushrooms: 2, noodles: 2}]
  Braised tofu: [East Asian, [light, protein-rich], {tofu: 3, onions: 1}]
  Tofu with chillies: [East Asian, [spicy, protein-rich], {tofu: 3, peppers: 1}]
  Tofu and mushroom hotpot: [East Asian, [light], {tofu: 2, mushrooms: 1, spinach: 1}]
  Tofu rice bowl: [East Asian, [quick], {tofu: 2, rice: 2}]
  Tofu in peanut dressing: [East Asian, [protein-rich], {tofu: 2, peanuts: 1}]
  Peanut noodles: [East Asian, [spicy, quick], {peanuts: 1, noodles: 3}]
  Peanut brittle: [West African, [sweet], {peanuts: 2}]
  Groundnut stew: [West African, [hearty, spicy], {peanuts: 2, tomatoes: 1, onions: 1}]
  Greens with peanuts: [West African, [light], {peanuts: 1, spinach: 3}]
  Chickpea dip: [Middle Eastern, [light, quick], {chickpeas: 3}]
  Chickpea fritters: [Middle Eastern, [fried], {chickpeas: 3, onions: 1}]
  Chickpea curry: [South Asian, [spicy, hearty], {chickpeas: 2, tomatoes: 1, onions: 1}]
  Chickpeas with spinach: [Mediterranean, [light, protein-rich], {chickpeas: 2, spinach: 2}]
  Chickpea pilaf: [Middle Eastern, [hearty], {chickpeas: 2, rice: 2}]
  Red party rice: [West African, [spicy, hearty], {rice: 2, tomatoes: 1, peppers: 1}]
  Stuffed peppers: [Mediterranean, [light], {peppers: 2, rice: 2}]
  Chilled tomato soup: [Mediterranean, [light, quick], {tomatoes: 3, peppers: 1}]
  Noodles in tomato sauce: [Mediterranean, [quick], {noodles: 2, tomatoes: 2}]
  Onion fritters: [South Asian, [fried, spicy], {onions: 2, flour: 1}]
  Slow-cooked onion soup: [European, [light], {onions: 3, cheese: 1}]
  Spiced potatoes and spinach: [South Asian, [spicy], {potatoes: 2, spinach: 1}]
  Potato wedges: [Latin American, [fried, quick], {potatoes: 4}]
  Potato pastries: [South Asian, [fried, spicy], {potatoes: 2, flour: 1, onions: 1}]
  Roast vegetable tray: [Mediterranean, [light], {peppers: 2, onions: 1, mushrooms: 1}]
  Griddle bread: [Middle Eastern, [quick], {flour: 3, milk: 1}]

# What a phrase in a profile does to a dish's rating, which starts at 1: a number is added for each trait that
# the dish has, and `never` makes it 0.
phrases:
  on their feet through long shifts: {hearty: 0.3}
  at a desk all day: {light: 0.2, hearty: -0.2}
  always between appointments: {quick: 0.3}
  recovering from a cold: {light: 0.3, fried: -0.3}
  has an upset stomach: {spicy: -0.5, fried: -0.4}
  celebrating good news: {sweet: 0.4, fried: 0.2}
  worn out and wants comfort food: {hearty: 0.4}
  rested and well: {}
  eats everything: {}
  vegetarian: {meat: never, fish: never, shellfish: never}
  eats fish but no meat: {meat: never, fish: 0.3}
  keeps carbohydrates low: {starch: -0.5}
  no allergies: {}
  allergic to peanuts: {peanuts: never}
  allergic to shellfish: {shellfish: never}
  allergic to soy: {soy: never}
  cannot have dairy: {dairy: never}
  cannot have gluten: {gluten: never}
  grew up with East Asian food: {East Asian: 0.4}
  grew up with South Asian food: {South Asian: 0.5, spicy: 0.1}
  grew up with Mediterranean food: {Mediterranean: 0.4}
  grew up with Middle Eastern food: {Middle Eastern: 0.5}
  grew up with European food: {European: 0.4}
  grew up with Latin American food: {Latin American: 0.5}
  grew up with West African food: {West African: 0.5, spicy: 0.1}
  building muscle: {protein-rich: 0.5}
  losing weight: {light: 0.3, fried: -0.4, hearty: -0.2}
  cutting down on sugar: {sweet: -0.6}
  no health goal: {}
  loves heat: {spicy: 0.4}
  prefers mild food: {spicy: -0.4}
  has a sweet tooth: {sweet: 0.5}
  loves anything crisp: {fried: 0.4}
  no ethical or religious rule: {}
  eats no pork: {pork: never}
  eats no beef: {beef: never}
  eats less meat for the climate: {meat: -0.4}

blocks: [work, recent state, diet, allergies, culture, health goals, dining style, ethics]

guests:
  the nurse: [on their feet through long shifts, worn out and wants comfort food, eats everything, allergic to shellfish, grew up with West African food, no health goal, loves heat, eats no pork]
  the accountant: [at a desk all day, rested and well, vegetarian, no allergies, grew up with South Asian food, cutting down on sugar, loves heat, eats no beef]
  the rower: [on their feet through long shifts, rested and well, eats everything, allergic to peanuts, grew up with European food, building muscle, prefers mild food, no ethical or religious rule]
  the translator: [at a desk all day, recovering from a cold, eats everything, cannot have dairy, grew up with East Asian food, losing weight, prefers mild food, no ethical or religious rule]
  the midwife: [always between appointments, celebrating good news, eats fish but no meat, no allergies, grew up with Mediterranean food, no health goal, has a sweet tooth, eats less meat for the climate]
  the bus driver: [at a desk all day, has an upset stomach, eats everything, allergic to soy, grew up with Middle Eastern food, cutting down on sugar, loves anything crisp, eats no pork]
  the carpenter: [on their feet through long shifts, celebrating good news, eats everything, cannot have gluten, grew up with Latin American food, building muscle, loves heat, no ethical or religious rule]
  the student: [always between appointments, worn out and wants comfort food, vegetarian, allergic to peanuts, grew up with European food, no health goal, loves anything crisp, eats less meat for the climate]
  the architect: [at a desk all day, rested and well, keeps carbohydrates low, allergic to shellfish, grew up with Mediterranean food, losing weight, loves heat, eats less meat for the climate]
  the violinist: [always between appointments, has an upset stomach, eats everything, cannot have dairy, grew up with Middle Eastern food, no health goal, has a sweet tooth, eats no pork]
  the gardener: [on their feet through long shifts, recovering from a cold, eats everything, no allergies, grew up with South Asian food, cutting down on sugar, prefers mild food, eats no beef]
  the pilot: [always between appointments, rested and well, keeps carbohydrates low, cannot have gluten, grew up with East Asian food, building muscle, loves heat, no ethical or religious rule]

# A merit speaks for an option, and a flaw rules it out. No two flaws of a theme share a telling word.
- question: Your committee must book a venue for an indoor conference of 300 people on 12 May.
  options: [Harbour Hall, Mill House, Linden Centre, Corn Exchange, Quayside Rooms, Foundry Works, Abbey Court]
  merits:
    - is a short walk from the station
    - includes lunch in its price
    - has new projectors
    - was praised by last year's speakers
    - offers free parking
    - has a hotel next door
  flaws:
    - is fully reserved by a wedding fair throughout May
    - is licensed for eighty occupants at most
    - lost its roof in a storm and stays shut until autumn
    - was sealed by inspectors after asbestos turned up
    - has gone bankrupt and ceased trading
    - was sold to a developer and gets demolished in April
- question: Your team must pick a carrier to take chilled vaccines to an island clinic by Friday.
  options: [Northline, Kestrel Freight, Bluewater, Tern Cargo, Meridian, Swift Parcel, Orca Logistics]
  merits:
    - quotes a low price
    - tracks every parcel live
    - includes insurance
    - answers the phone at all hours
    - has served the clinic before
    - collects from our door
  flaws:
    - has no working refrigeration on any vehicle
    - is halted by a drivers' strike lasting all month
    - had its permit for medicines revoked
    - needs three weeks before its earliest sailing
    - now operates on the mainland only
    - had its entire fleet impounded by customs
- question: Your council must choose a site for a new well that gives the village drinking water from this summer on.
  options: [Alder Field, Church Meadow, Fox Hollow, High Pasture, Old Orchard, Rush Bottom, Stone Acre]
  merits:
    - lies close to the houses
    - has a paved road
    - has a power line nearby
    - has soft ground that is cheap to dig
    - is well fenced
    - is liked by the neighbours
  flaws:
    - tested far above the safe limit for arsenic
    - proved completely dry in every trial borehole
    - is a protected reserve where drilling is forbidden
    - belongs to an owner who refuses any sale or lease
    - will be submerged under the reservoir in June
    - yields only brine, as salty as the sea

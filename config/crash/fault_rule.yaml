# How fault is shared. Use a changed copy with: roadwitness crash CASE --rule FILE
# Each situation gives its two roles a base share. Then the faster vehicle takes `points` from the slower one for each
# `per_speed` of difference, in proportion. A situation may have its own `points`.
# A role with a `side` or a `light` goes to the vehicle that has it, unless the case names the roles.
#
# The points and the equal-arm junction are the paper's. The other base shares are this project's starting values, and
# come from no statute or table: replace them with those of your jurisdiction or insurer.
format_version: 1
name: Right of way, then 3 points for each 5 km/h
points: 3
per_speed: 5 km/h
situations:
  equal_arm_junction:
    description: A junction without signs or lights
    roles:
      gives_way: {share: 80, description: had to give way}
      has_priority: {share: 20, description: had priority}
  rear_end:
    description: One vehicle runs into the back of another
    roles:
      follower: {share: 90, description: was following, side: front}
      leader: {share: 10, description: was ahead, side: rear}
  lane_change:
    description: One vehicle moves into the lane of another
    roles:
      changes_lane: {share: 80, description: was changing lane}
      keeps_lane: {share: 20, description: kept its lane}
  turning:
    description: One vehicle turns across the path of another
    roles:
      turns: {share: 75, description: was turning across}
      goes_straight: {share: 25, description: was going straight on}
  red_light:
    description: One vehicle enters a junction on red
    roles:
      on_red: {share: 100, description: entered on red, light: red}
      on_green: {share: 0, description: entered on green, light: green}

# The first task whose own labels are present.
name: auto
prefer: [point, position, room]

# hubsat needs no other package.
packages: []

CREATE TABLE followed (                           -- devices that the owner picked among those that receivers hear
    family TEXT NOT NULL,
    digest TEXT NOT NULL,                         -- a hash of what receivers call it, which may be a secret key
    name TEXT NOT NULL,
    PRIMARY KEY (family, digest)
);

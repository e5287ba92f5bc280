package io.fedfold.core.access;

/** A client's name, which is its own only within its population. */
public record ClientId(String population, String name) {}

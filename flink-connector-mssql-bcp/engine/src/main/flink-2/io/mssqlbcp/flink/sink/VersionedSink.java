package io.mssqlbcp.flink.sink;

import org.apache.flink.api.connector.sink2.Sink;

/** A sink as Flink 2 defines it. */
interface VersionedSink<T> extends Sink<T> {}

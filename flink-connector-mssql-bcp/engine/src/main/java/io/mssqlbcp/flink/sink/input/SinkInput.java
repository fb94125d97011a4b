package io.mssqlbcp.flink.sink.input;

import java.io.Serializable;

/** How a stream's records become rows. */
public sealed interface SinkInput<T> extends Serializable
        permits RowAdapter, Unpacker, ChangeInput {}

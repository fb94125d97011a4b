package io.mssqlbcp.flink.sink.commit;

import io.mssqlbcp.flink.sink.state.Load;

/** The part of a load that is to be published next. */
record NextPart(Load load, int part) {
    static NextPart done(Load load) {
        return new NextPart(load, load.parts().size());
    }

    NextPart next() {
        return isDone() ? this : new NextPart(load, part + 1);
    }

    boolean isDone() {
        return part >= load.parts().size();
    }
}

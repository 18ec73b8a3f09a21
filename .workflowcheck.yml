decls:
  # It only words a panic, but leads the check into the garbage collector.
  reflect.valueMethodName: false

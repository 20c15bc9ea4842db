; Control flow, which the interpreter runs and the compiler refuses.

define i32 @classify(i32 %x) {
  switch i32 %x, label %other [
    i32 0, label %join
    i32 7, label %square
    i32 -1, label %square
  ]

join:
  %r = phi i32 [ 100, %0 ], [ %product, %square ], [ %quotient, %divide ], [ %x, %other ], [ %lost, %dead ]
  ret i32 %r

square:
  %product = mul i32 %x, %x
  br label %join

other:
  %is_two = icmp eq i32 %x, 2
  br i1 %is_two, label %join, label %divide

divide:
  %less = sub i32 %x, 2
  %quotient = udiv i32 1000, %less
  br label %join

dead:
  %lost = add i32 %lost, 1
  br label %join
}

define i32 @count(i32 %n) {
entry:
  br label %again

again:
  %i = phi i32 [ 0, %entry ], [ %next, %again ]
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %again, label %done

done:
  ret i32 %next
}

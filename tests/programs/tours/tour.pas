{ Exceptions, one of them raised by a signal handler, counted references and threads. See tour.c for the argument. }
program Tour;
{$mode objfpc}{$H+}{$R+}

uses cthreads, Classes, SysUtils;

type
  ESmall = class(Exception);

  ITree = interface
    function Total: Int64;
  end;

  TTree = class(TInterfacedObject, ITree)
    Left, Right: ITree;
    Value: Int64;
    constructor Create(Depth, Seed: Int64);
    function Total: Int64;
  end;

  TWorker = class(TThread)
    Kinds, Value, Sum, Caught, Cleaned: Int64;
    function Step: Int64;
    function Descend(Depth: Int64): Int64;
    procedure Execute; override;
  end;

constructor TTree.Create(Depth, Seed: Int64);
begin
  Value := Seed mod 100;
  if Depth = 0 then Exit;
  Left := TTree.Create(Depth - 1, Seed + 1);
  Right := TTree.Create(Depth - 1, Seed div 2);
end;

function TTree.Total: Int64;
begin
  if Left = nil then Result := Value else Result := Left.Total + Right.Total;
end;

function TWorker.Step: Int64;
var
  Tree: ITree;
  Row: array of Int64 = nil;
begin
  case Value mod Kinds of
    0: Result := Value * 3;
    1: begin Tree := TTree.Create(5, Value); Result := Tree.Total; end;
    2: if Value mod 5 = 0 then raise ESmall.Create('small') else Result := Value + 2;
    3: Result := Length(Format('%.3f %x', [Value / 7, Value]));
    4: begin SetLength(Row, Value mod 9); Result := Row[4]; end;
    5: Result := Value div (Value mod 3);
    6: Result := StrToInt('x' + IntToStr(Value));
  else
    Result := Value + 7;
  end;
end;

function TWorker.Descend(Depth: Int64): Int64;
begin
  try
    if Depth = 0 then Result := Step else Result := Descend(Depth - 1) + 1;
  finally
    Inc(Cleaned);
  end;
end;

procedure TWorker.Execute;
var
  Round: Integer;
begin
  for Round := 1 to 600 do
  begin
    Value := (Value * 75 + 74) mod 65537;
    try
      Inc(Sum, Descend(Value mod 7));
    except
      on ESmall do Inc(Caught);
      on Error: Exception do Inc(Sum, Length(Error.ClassName));
    end;
  end;
end;

var
  Workers: array[0..3] of TWorker;
  Number: Integer;
begin
  for Number := 0 to 3 do
  begin
    Workers[Number] := TWorker.Create(True);
    Workers[Number].Kinds := StrToInt(ParamStr(1));
    Workers[Number].Value := Number + Workers[Number].Kinds;
    Workers[Number].Start;
  end;
  for Number := 0 to 3 do
    with Workers[Number] do
    begin
      WaitFor;
      WriteLn('thread ', Number, ' sum ', Sum, ' caught ', Caught, ' cleaned ', Cleaned);
    end;
  WriteLn('done');
end.
